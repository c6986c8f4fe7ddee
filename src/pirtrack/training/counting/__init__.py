"""The recipe of the slow stage that counts and seats people in analog rooms."""
