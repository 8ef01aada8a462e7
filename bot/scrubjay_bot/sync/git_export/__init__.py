"""The copy of scopes that goes out to a git remote."""
