"""The standard library, the shipped programs and their firmware: data files only."""
