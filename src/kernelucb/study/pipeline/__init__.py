"""Running the workflow: its config, its plan of jobs, and their fingerprints."""


def require_posix() -> None:
    """Raise on Windows, before any module that needs POSIX is imported."""
    try:
        import fcntl  # noqa: F401
        import resource  # noqa: F401
    except ImportError:
        raise ValueError("the workflow needs Linux or macOS; on Windows, run it in WSL") from None
