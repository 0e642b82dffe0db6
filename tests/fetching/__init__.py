"""One HTTP request, against real sockets."""

import socket

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
PAGE = b"<html><p>" + b"A line of an ordinary page. " * 200
LIMIT = 100_000


def try_again():
    raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")
