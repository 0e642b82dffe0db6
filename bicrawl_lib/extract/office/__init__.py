"""Readers for office documents and subtitles, one to a format. Each gives the text that its program would show."""
