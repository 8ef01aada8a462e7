"""Scheduled copies: from a source into a scope, and from scopes to a git remote."""
