"""Rules that judge one text by its words."""
