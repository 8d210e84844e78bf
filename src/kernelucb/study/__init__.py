"""What the workflow needs beside the science: config, job plans and provenance."""
