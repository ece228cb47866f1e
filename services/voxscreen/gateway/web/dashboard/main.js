// The dashboard: which view an address names, and who may see it.

import { button, byId, fill, focusHeading, h, messageOf, named } from "../shared/dom.js";
import { Problem } from "../shared/http.js";
import { poll } from "../shared/time.js";
import { accountNotices, accountView } from "./account/account-view.js";
import { loginView, ownPasswordView, resetView } from "./account/login-views.js";
import { requiredEnrolmentView } from "./account/second-factor.js";
import { isBackFromProvider, returnView } from "./account/sign-on.js";
import { auditView, patientAuditView } from "./admin/audit-view.js";
import { usersView } from "./admin/users-view.js";
import { webhooksView } from "./admin/webhooks-view.js";
import { assessmentView } from "./assessments/assessment-view.js";
import { inboxView } from "./assessments/inbox-view.js";
import { showUrgent, urgentNotice } from "./assessments/urgent-notice.js";
import { worklistView } from "./assessments/worklist-view.js";
import { sweepDrafts } from "./drafts.js";
import { POLL_S } from "./listing.js";
import { clinicSittingView } from "./patients/clinic-sitting.js";
import { countOverdue, overdueCount, overdueView } from "./patients/overdue-view.js";
import { patientView } from "./patients/patient-view.js";
import { patientsView } from "./patients/patients-view.js";
import { api, isLoggedIn, logOut } from "./session.js";
import { mailNotice, showMailState } from "./status/mail-notice.js";
import { modelView } from "./status/model-view.js";
import { statusView } from "./status/status-view.js";
import { compareView } from "./trends/compare-view.js";

const OVERDUE_EVERY_S = 60;
const DRAFTS_EVERY_S = 60;
const MOST_COUNTED = 100;

/**
 * A route with a `tab` is in the navigation. No title names a patient, as titles stay in the browser's history.
 * @param {string} path
 * @param {string} title
 * @param {Dashboard.View} view
 */
function route(path, title, view, tab = false) {
  return { path, title, view, tab, pattern: new RegExp(`^${path.replace("*", "([\\w-]+)")}$`) };
}

const RESET = /^\/reset\/([\w-]+)$/;
const ACCOUNT = route("/account", "Account", accountView, true);
const ROUTES = {
  clinician: [
    route("/", "Worklist", worklistView, true),
    route("/patients", "Patients", patientsView, true),
    route("/overdue", "Overdue", overdueView, true),
    route("/inbox", "Inbox", inboxView, true),
    route("/model", "Model", modelView, true),
    route("/assessments/*", "Assessment", assessmentView),
    route("/patients/*", "Patient", patientView),
    route("/patients/*/record", "Record a sitting", clinicSittingView),
    route("/patients/*/compare", "Two visits", compareView),
    route("/patients/*/audit", "Audit trail", patientAuditView),
    ACCOUNT,
  ],
  admin: [
    route("/", "Users", usersView, true),
    route("/status", "Status", statusView, true),
    route("/webhooks", "Webhooks", webhooksView, true),
    route("/audit", "Audit trail", auditView, true),
    ACCOUNT,
  ],
};

const [main, navigation] = ["view", "navigation"].map(byId);
const unread = h("span.count");
let leaving = new AbortController();

const pathNow = () => location.hash.slice(1) || "/";
/** @param {Api.Profile} user */
const mustEnrol = (user) => user.second_factor_required && !user.second_factor;
/** @param {Api.Profile} user */
const isAdmitted = (user) => !mustEnrol(user) && !user.must_change_password;
/** @type {(title: string, text: string, more: Ui.Child) => Node} */
const dead = (title, text, more) => h("div.card.narrow", h("h1", title), h("p", text), more);
const missing = () =>
  dead(
    "Not found",
    "It does not exist, or it is not yours to see.",
    h("a", { href: "#/" }, "Go to the first page"),
  );

async function countUnread() {
  // The view itself says so when the server cannot be reached.
  const inbox = await api.get("/v1/notifications", { query: { unread: true, limit: 1 } }).catch(() => null);
  if (!inbox) return;
  showMailState(inbox.mail);
  showUrgent(inbox.urgent, pathNow());
  const count = inbox.unread < MOST_COUNTED ? inbox.unread : `${MOST_COUNTED - 1}+`;
  fill(unread, inbox.unread > 0 && [` ${count}`, h("span.unseen", " unread")]);
}

function leave() {
  history.replaceState(null, "", "/");
  logOut({ forgetDrafts: true });
}

/**
 * @param {Api.Profile | null} user
 * @param {string} current
 */
function showNavigation(user, current) {
  /** @param {{path: string, title: string}} route */
  const tab = ({ path, title }) =>
    h(
      "a",
      { href: `#${path}`, "aria-current": path === current && "page" },
      title,
      path === "/inbox" && unread,
      path === "/overdue" && overdueCount,
    );
  const tabs = user && isAdmitted(user) && ROUTES[user.role].filter((one) => one.tab).map(tab);
  fill(navigation, tabs, user && h("span.user", named(user.name), button("Log out", leave, "quiet")));
}

/**
 * @param {string} path
 * @param {Api.Profile | null} user
 * @param {AbortSignal} signal
 * @returns {Promise<[title: string, content: Ui.Child]>}
 */
async function draw(path, user, signal) {
  const token = RESET.exec(path)?.[1];
  if (isBackFromProvider()) return ["Sign on", await returnView(redraw)];
  if (token) return ["New password", await resetView(redraw, token)];
  if (!user) return ["Log in", await loginView(redraw)];
  if (mustEnrol(user)) return ["Second factor", requiredEnrolmentView(user, redraw)];
  if (user.must_change_password) return ["Your own password", ownPasswordView(redraw)];
  // Work that ends after its view was left must not disturb the one that is open by then.
  const redrawHere = () => (path === pathNow() ? redraw() : Promise.resolve());
  const page = { user, signal, countUnread, redraw: redrawHere };
  for (const { pattern, title, view } of ROUTES[user.role]) {
    const match = pattern.exec(path);
    if (match) return [title, [accountNotices(user, path, redrawHere), await view(page, match[1])]];
  }
  return ["Not found", missing()];
}

async function redraw() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const path = pathNow();
  // The last view must take no input while another patient's is on its way.
  main.inert = true;
  let title = "Not available";
  let user, content;
  try {
    user = !RESET.test(path) && (await isLoggedIn()) ? await api.get("/v1/account") : null;
    [title, content] = await draw(path, user, signal);
  } catch (problem) {
    if (!(problem instanceof Problem)) reportError(problem);
    content =
      problem instanceof Problem && problem.status === 404
        ? missing()
        : dead("Not available", messageOf(problem), button("Try again", redraw));
  }
  if (signal.aborted) return;

  for (const open of document.querySelectorAll("dialog")) open.close();
  main.inert = false;
  document.title = `${title} · voxscreen`;
  // When the server could not even say who this is, the way to other views and to logging out stays.
  if (user !== undefined) showNavigation(user, path);
  focusHeading(
    fill(
      main,
      h("div.stack", user?.role === "clinician" && isAdmitted(user) && [urgentNotice, mailNotice], content),
    ),
  );
  if (user) {
    sweepDrafts(user);
    poll(DRAFTS_EVERY_S, signal, () => sweepDrafts(user));
  }
  if (user?.role === "clinician" && isAdmitted(user)) {
    countUnread();
    poll(POLL_S, signal, countUnread);
    countOverdue();
    poll(OVERDUE_EVERY_S, signal, countOverdue);
  }
}

window.addEventListener("hashchange", redraw);
redraw();
