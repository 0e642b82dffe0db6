"""The text of office documents and subtitles."""
