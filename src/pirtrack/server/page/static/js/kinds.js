// The kinds of sensor, in words.

export const KINDS = {
  binary: { label: "Motion", sign: "motion", what: "On when something has moved, for its hold time." },
  presence: {
    label: "Presence",
    sign: "presence",
    what: "On while someone is there, moving or not: radar, a bed mat.",
  },
  activity: { label: "Activity", sign: "use", what: "On while something is in use: a television, a fridge, a tap." },
  analog: { label: "Analog", sign: "motion", what: "The amplified signal of a PIR element." },
  contact: { label: "Door contact", what: "On while its door is open." },
  person: { label: "Phone", what: "On while this resident's phone is at home." },
};
