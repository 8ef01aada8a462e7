"""Chat platforms. Adapters only translate; `handlers` decide what is said and to whom."""
