"""Reads what users type and save: expressions, domains, model files and data tables."""
