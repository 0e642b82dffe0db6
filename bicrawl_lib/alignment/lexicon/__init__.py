"""Word translations: those that ship, those that are learned, and terms."""
