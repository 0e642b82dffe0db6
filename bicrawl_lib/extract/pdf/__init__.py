"""From a PDF to its paragraphs."""
