"""The parts of the sentence aligner. `bicrawl_lib.mining.aligner` puts them together."""
