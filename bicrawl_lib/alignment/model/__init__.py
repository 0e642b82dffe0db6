"""The parts of the sentence aligner. `bicrawl_lib.alignment.aligner` puts them together."""
