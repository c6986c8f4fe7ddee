blueprint:
  name: Light that follows people
  description: >-
    Turns a light on when someone comes in, keeps it on while they sit still, and turns it off once they have left.
    A light that you switch off or dim by hand stays so until the room has been empty.
  domain: automation
  homeassistant:
    min_version: 2025.3.0
  input:
    occupancy:
      name: Room
      description: The room's occupancy from pirtrack.
      selector:
        entity:
          filter: { domain: binary_sensor, device_class: occupancy }
    lights:
      name: Lights
      selector:
        entity:
          multiple: true
          filter: { domain: light }
    brightness:
      name: Brightness
      default: 100
      selector:
        number: { min: 1, max: 100, unit_of_measurement: "%" }
    wait:
      name: Wait before turning off
      description: pirtrack already waits for people who keep still, so this can be short.
      default: 5
      selector:
        number: { min: 0, max: 3600, unit_of_measurement: s, mode: box }
    darkness:
      name: Only when dark
      collapsed: true
      input:
        after_sunset:
          name: Only while the sun is down
          default: false
          selector:
            boolean:
        light_sensor:
          name: Light sensor
          default: []
          selector:
            entity:
              multiple: true
              filter: { domain: sensor, device_class: illuminance }
        dark_below:
          name: Dark below
          default: 30
          selector:
            number: { min: 1, max: 2000, unit_of_measurement: lx, mode: box }
    night:
      name: Night level
      collapsed: true
      input:
        night_from:
          name: From
          default: "23:00:00"
          selector:
            time:
        night_until:
          name: Until
          default: "06:00:00"
          selector:
            time:
        night_brightness:
          name: Brightness at night
          description: At 0, the light does not come on at night.
          default: 10
          selector:
            number: { min: 0, max: 100, unit_of_measurement: "%" }
    by_hand:
      name: Manual override
      collapsed: true
      input:
        overrides:
          name: Leave the lights alone while any of these is on
          default: []
          selector:
            entity:
              multiple: true
              filter: { domain: [input_boolean, switch, binary_sensor, schedule] }

mode: parallel
max_exceeded: silent

trigger_variables:
  after_sunset: !input after_sunset
  light_sensor: !input light_sensor
  dark_below: !input dark_below

variables:
  occupancy: !input occupancy
  lights: !input lights
  overrides: !input overrides
  brightness: !input brightness
  night_from: !input night_from
  night_until: !input night_until
  night_brightness: !input night_brightness

triggers:
  - id: came
    trigger: state
    entity_id: !input occupancy
    from: "off"
    to: "on"
  # Someone may come in during a restart. A room that was occupied before it is left alone: they may be asleep.
  - id: lost
    trigger: state
    entity_id: !input occupancy
    from: "off"
    to: [unavailable, unknown]
  - id: dusk
    trigger: template
    # A light sensor that is unavailable counts as dark.
    value_template: &is_dark >-
      {{ (not after_sunset or not is_state('sun.sun', 'above_horizon'))
         and light_sensor | map('states') | map('float', 0) | min | default(0) < dark_below }}
  - id: left
    trigger: state
    entity_id: !input occupancy
    to: "off"
    for:
      seconds: !input wait
  # They may also leave during a restart.
  - id: left
    trigger: homeassistant
    event: start

actions:
  - if: "{{ trigger.id == 'lost' and not has_value(occupancy) }}"
    then:
      - wait_for_trigger:
          - trigger: state
            entity_id: !input occupancy
            to: ["on", "off"]
          # Home Assistant waits a minute for an automation that is still running.
          - trigger: homeassistant
            event: shutdown
  - condition: "{{ overrides | select('is_state', 'on') | list == [] }}"
  - if: "{{ trigger.id == 'left' }}"
    then:
      - if: "{{ is_state(occupancy, 'off') }}"
        then:
          - action: light.turn_off
            target:
              entity_id: !input lights
      - stop: Nothing is to be lit
  - condition: state
    entity_id: !input occupancy
    state: "on"
  - condition: template
    value_template: *is_dark
  - variables:
      level: >-
        {% set time = now().strftime('%H:%M:%S') %}
        {% set is_night = (night_from <= time < night_until) if night_from <= night_until
                          else (time >= night_from or time < night_until) %}
        {{ night_brightness if is_night else brightness }}
      # At dusk, a light that was switched off since the room was entered was switched off by hand.
      unlit: >-
        {{ expand(lights) | selectattr('state', 'eq', 'off')
           | selectattr('last_changed', 'le', states[occupancy].last_changed if trigger.id == 'dusk' else now())
           | map(attribute='entity_id') | list }}
  - condition: "{{ level > 0 and unlit != [] }}"
  - action: light.turn_on
    target:
      entity_id: "{{ unlit }}"
    data:
      brightness_pct: "{{ level }}"
