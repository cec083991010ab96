from support.hosted_calls import policy, server  # noqa: F401
