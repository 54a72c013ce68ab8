"""Learners that map a table of lagged loads to readings."""
