"""Where a tool call came from. All of it is pure: the checks make the requests."""
