"""Occupy: how many people are in each room, from hours of on/off events and silence."""
