"""Whether the concepts cause the class. Every fit measures that, and so does the audit."""
