"""The sizes and times that the trained network and the code that runs it agree on."""

WINDOW = 40
"""Samples of each sensor that one step looks at."""
LAG_STEPS = 2
"""A step's answer is for the time this many steps before the end of its window."""
MOST_PEOPLE = 8
"""The greatest count that the network can answer for one room."""
TOLD_STEPS = 10
"""A count that the network is told for this long is remembered after."""
UNKNOWN_COUNT = (0.65, 0.19, 0.09, 0.04, 0.015, 0.008, 0.004, 0.002, 0.001)
"""The chance of each number of people in a room of which nothing is known."""
