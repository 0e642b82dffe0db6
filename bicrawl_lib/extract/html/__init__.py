"""From HTML to blocks of text, as a browser would show them."""
