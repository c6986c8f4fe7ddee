"""Entities in Home Assistant."""
