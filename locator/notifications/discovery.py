"""A site's state as MQTT topics, and as a device for Home Assistant's discovery."""

from typing import Any

from django.conf import settings

from locator.models.notifications import Channel

UNKNOWN = "None"  # What Home Assistant takes for an unknown state.
PANEL_STATES = {"armed": "armed_away"}  # The others have the same names there.


def base_topic(channel: Channel) -> str:
    return channel.base_topic or f"dflweb/{channel.site.slug}"


def config_topic(channel: Channel) -> str | None:
    if not channel.discovery_prefix:
        return None
    return f"{channel.discovery_prefix}/device/dflweb_{channel.uid.hex}/config"


def values(state: dict[str, Any]) -> dict[str, str]:
    """The payload of each topic under the base one."""
    alarm, people = state["alarm"], state["alarm"]["people"]
    return {
        "alarm": PANEL_STATES.get(alarm["state"], alarm["state"]),
        "status": state["status"],
        "simulated": _on(state["simulated"]),
        "count": UNKNOWN if people is None else str(people),
        "occupancy": _on(people),
        **{f"zones/{zone['id']}": _on(zone["people"]) for zone in _reported(alarm)},
        **{kind: _on(count) for kind, count in alarm["open"].items()},
        "seeing": "online" if state["status"] == "live" else "offline",
    }


def device(channel: Channel, state: dict[str, Any]) -> dict[str, Any]:
    base, identity = base_topic(channel), f"dflweb_{channel.uid.hex}"

    def entity(platform: str, topic: str, name: str, sight: bool = False, **more: Any) -> dict:
        needs = ["availability", "seeing"] if sight else ["availability"]
        return {
            "platform": platform,
            "name": name,
            "unique_id": f"{identity}_{topic.replace('/', '_')}",
            "state_topic": f"{base}/{topic}",
            "availability": [{"topic": f"{base}/{need}"} for need in needs],
            "availability_mode": "all",
            **more,
        }

    def occupancy(topic: str, name: str) -> dict:
        return entity("binary_sensor", topic, name, sight=True, device_class="occupancy")

    components = {
        "alarm": entity(
            "alarm_control_panel",
            "alarm",
            "Alarm",
            command_topic=f"{base}/alarm/set",
            supported_features=["arm_away"],
            code_arm_required=False,
            code_disarm_required=False,
        ),
        "status": entity("sensor", "status", "Status", entity_category="diagnostic"),
        "count": entity("sensor", "count", "People", sight=True, state_class="measurement"),
        "occupancy": occupancy("occupancy", "Occupancy"),
        "intrusion": entity("binary_sensor", "intrusion", "Intrusion", device_class="safety"),
        "tamper": entity("binary_sensor", "tamper", "Tamper", device_class="tamper"),
        "fault": entity("binary_sensor", "fault", "Fault", device_class="problem"),
    }
    for zone in _reported(state["alarm"]):
        components[f"zone_{zone['id']}"] = occupancy(f"zones/{zone['id']}", zone["name"])
    name = channel.site.name + " (simulated)" * state["simulated"]
    return {
        "device": {"identifiers": [identity], "name": name, "manufacturer": "dflweb"},
        "origin": {"name": "dflweb", "sw_version": settings.VERSION},
        "components": components,
        "qos": 1,
    }


def _reported(alarm: dict[str, Any]) -> list[dict[str, Any]]:
    return [zone for zone in alarm["zones"] if zone["kind"] != "ignore"]


def _on(value: int | None) -> str:
    return UNKNOWN if value is None else "ON" if value else "OFF"
