"""Turns arrivals into facts, duplicates, conflicts and rejections."""
