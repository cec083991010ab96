import os

# Workers run side by side, and threads that spin for each other would then crawl.
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{library}_NUM_THREADS"] = "1"
# No test may spend the developer's own keys.
for name in [name for name in os.environ if name.endswith(("_API_KEY", "_AUTH_TOKEN", "_BASE_URL"))]:
    del os.environ[name]
