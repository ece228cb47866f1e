// How often a patient is to record, and when next.

import { button, fill, h, notice } from "../../shared/dom.js";
import { ask, input } from "../../shared/forms.js";
import { birthDay, poll } from "../../shared/time.js";
import { badge, cardWith } from "../parts.js";
import { api } from "../session.js";
import { countOverdue, days, lastRecording, rhythm } from "./overdue-view.js";

const EVERY_S = 15;

const today = () => new Date(Date.now() - new Date().getTimezoneOffset() * 60_000).toISOString().slice(0, 10);

/** @param {Api.Schedule} schedule */
function summary(schedule) {
  const { due_on, days_overdue, ends_on } = schedule;
  const late = days_overdue > 0 && [" ", badge("warning", `Overdue by ${days(days_overdue)}`)];
  return [
    h("p", rhythm(schedule), ends_on && `, until ${birthDay(ends_on)}`, "."),
    h("p", due_on ? [h("strong", `Next due on ${birthDay(due_on)}`), late] : "No more recordings are due."),
    h("p.hint", `Last usable recording: ${lastRecording(schedule)}`),
  ];
}

/**
 * @param {Api.Patient} patient
 * @param {AbortSignal} signal
 */
export async function scheduleCard(patient, signal) {
  const [route, path] = /** @type {const} */ ([
    "/v1/patients/{patient_id}/schedule",
    { patient_id: patient.id },
  ]);
  const [content, stop] = [h("div.stack"), button("Stop…", confirmStop, "quiet")];
  /** @type {Api.Schedule | null} */
  let current = null;
  let latest = 0;

  /** @param {Api.PatientSchedule} reply */
  function show({ schedule }) {
    // A slow poll must not put back what has just been changed.
    latest++;
    if (current?.due_on !== schedule?.due_on) countOverdue();
    [current, stop.hidden] = [schedule, !schedule];
    fill(content, schedule ? summary(schedule) : h("p.hint", "None. The patient records when they choose."));
  }

  async function refresh() {
    const mine = latest;
    const reply = await api.get(route, { path }).catch(() => null);
    if (mine !== latest) return;
    if (reply) show(reply);
    else if (!content.querySelector(".notice")) content.append(notice("warning", "This may be out of date."));
  }

  function choose() {
    const day = { type: "date", max: "9999-12-31" };
    ask("Set the schedule", {
      fields: [
        input("Days between recordings", "every_days", {
          type: "number",
          min: 1,
          max: 366,
          value: current?.every_days ?? 7,
          hint: "Each usable recording moves the next to this many days after it.",
        }),
        input("Next recording due on", "next_due_on", { ...day, value: current?.due_on ?? today() }),
        input("Last day (optional)", "ends_on", { ...day, value: current?.ends_on, required: false }),
      ],
      action: "Save",
      async submit({ every_days, next_due_on, ends_on }) {
        const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
        const json = { every_days: Number(every_days), next_due_on, ends_on: ends_on || null, time_zone };
        show(await api.put(route, { path, json }));
      },
    });
  }

  function confirmStop() {
    ask("Stop this schedule?", {
      fields: h("p", "The patient is no longer reminded or listed as overdue. They can still record."),
      action: "Stop the schedule",
      submit: () => api.delete(route, { path }).then(() => show({ schedule: null })),
    });
  }

  show(await api.get(route, { path }));
  poll(EVERY_S, signal, refresh);
  return cardWith("Schedule", [button("Set the schedule", choose), stop], content);
}
