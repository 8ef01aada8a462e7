"""Scheduled copies: from Notion and Drive into a scope, and from scopes to a git remote."""
