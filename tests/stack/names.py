"""A cluster's DNS, as far as headless Services need it. It asks no other server."""

import socket
import socketserver
import struct
import threading
from collections import defaultdict

_HEADER, _ANSWER, _A = 12, 0x8580, 1


class NameServer(socketserver.UDPServer):
    """Answers for a name with `addresses[its first label]`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Question)
        self.addresses = defaultdict(set)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def target(self, name_and_port):
        """What `dns:///NAME:PORT` is to a pod."""
        return f"dns://127.0.0.1:{self.server_address[1]}/{name_and_port}"

    def server_close(self):
        self.shutdown()
        super().server_close()


class _Question(socketserver.BaseRequestHandler):
    def handle(self):
        packet, connection = self.request
        question = packet[_HEADER : packet.index(0, _HEADER) + 5]
        name, (kind,) = question[1 : 1 + question[0]].decode(), struct.unpack("!H", question[-4:-2])
        addresses = sorted(self.server.addresses[name.lower()]) if kind == _A else []
        header = packet[:2] + struct.pack("!5H", _ANSWER, 1, len(addresses), 0, 0)
        # Each record points back at the question's name, and may not be cached.
        record = struct.pack("!3HIH", 0xC000 | _HEADER, _A, 1, 0, 4)
        records = b"".join(record + socket.inet_aton(address) for address in addresses)
        connection.sendto(header + question + records, self.client_address)
