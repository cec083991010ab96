from support.hosted_calls import server  # noqa: F401
