"""What the hosted services share: keys, connections, calls, failures and batches."""
