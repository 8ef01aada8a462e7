"""Duplicates and contradictions between statements, found with no database and no LLM."""
