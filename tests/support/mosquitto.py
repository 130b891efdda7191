"""A real Mosquitto on a loopback port, and a client that notes all that it is sent."""

import subprocess

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.support.needs import program
from tests.support.waiting import free_port, is_listening, wait_until


class Mosquitto:
    def __init__(self, folder, anonymous=True):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = folder / f"mosquitto-{self.port}.conf"
        self._config.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous {str(anonymous).lower()}\n"
        )
        self._process, self._listeners = None, []

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        for listener in self._listeners:
            listener.close()
        self.kill()

    def start(self):
        command = [program("mosquitto"), "-c", self._config]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port), what="Mosquitto to start")
        return self

    def kill(self):
        self._process.kill()
        self._process.wait()

    def listen(self):
        self._listeners.append(Listener(self.port))
        return self._listeners[-1]


class Listener:
    """Subscribed to everything. ``latest`` has each topic's last payload."""

    def __init__(self, port):
        self.messages, self.latest, subscribed = [], {}, []
        self._client = Client(CallbackAPIVersion.VERSION2)
        self._client.on_connect = lambda client, *_: client.subscribe("#", qos=1)
        self._client.on_subscribe = lambda *_: subscribed.append(True)
        self._client.on_message = self._note
        self._client.connect("127.0.0.1", port)
        self._client.loop_start()
        wait_until(lambda: subscribed, what="the subscription")

    def _note(self, client, _, message):
        self.latest[message.topic] = message.payload.decode()
        self.messages.append((message.topic, message.payload.decode()))

    def on(self, topic):
        return [payload for name, payload in self.messages if name == topic]

    def expect(self, topic, payload):
        wait_until(lambda: self.latest.get(topic) == payload, what=f"{payload!r} on {topic}")

    def publish(self, topic, payload, retain=False):
        self._client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(60)

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()
