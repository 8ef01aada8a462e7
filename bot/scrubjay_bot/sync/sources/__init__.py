"""The services that a scope can be copied from."""
