"""The checks. Each asks one question about a call, and gives a finding."""
