# The Home Assistant add-on. The Supervisor builds it from the folder of this file, which must hold the source.
name: pirtrack
slug: pirtrack
version: "0.2.0"
description: Who is in which room, from the motion sensors that you have
arch: [aarch64, amd64]
homeassistant_api: true
discovery: [pirtrack]
ingress: true
ingress_port: 8765
panel_icon: mdi:motion-sensor
uart: true
timeout: 30
options: {}
schema:
  serial: device(subsystem=tty)?
  mqtt: password?
