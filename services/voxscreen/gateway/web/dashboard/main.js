// The dashboard: which view an address names, and who may see it.

import { button, fill, focusHeading, h, named } from "../shared/dom.js";
import { poll } from "../shared/time.js";
import { accountView } from "./account-view.js";
import { assessmentView } from "./assessment-view.js";
import { auditView, patientAuditView } from "./audit-view.js";
import { inboxView } from "./inbox-view.js";
import { loginView, resetView } from "./login-views.js";
import { patientView } from "./patient-view.js";
import { patientsView } from "./patients-view.js";
import { requiredEnrolmentView } from "./second-factor.js";
import { api, isLoggedIn, logOut } from "./session.js";
import { usersView } from "./users-view.js";
import { webhooksView } from "./webhooks-view.js";
import { worklistView } from "./worklist-view.js";

const UNREAD_EVERY_S = 15;
const MOST_COUNTED = 100;
// A route with a `tab` is in the navigation. No title names a patient, as titles stay in the browser's history.
function route(path, title, view, tab = false) {
  return { path, title, view, tab, pattern: new RegExp(`^${path.replace("*", "([\\w-]+)")}$`) };
}

const RESET = route("/reset/*", "New password", resetView);
const ACCOUNT = route("/account", "Account", accountView, true);
const ROUTES = {
  clinician: [
    route("/", "Worklist", worklistView, true),
    route("/patients", "Patients", patientsView, true),
    route("/inbox", "Inbox", inboxView, true),
    route("/assessments/*", "Assessment", assessmentView),
    route("/patients/*", "Patient", patientView),
    route("/patients/*/audit", "Audit trail", patientAuditView),
    ACCOUNT,
  ],
  admin: [
    route("/", "Users", usersView, true),
    route("/webhooks", "Webhooks", webhooksView, true),
    route("/audit", "Audit trail", auditView, true),
    ACCOUNT,
  ],
};

const [main, navigation] = ["view", "navigation"].map((id) => document.getElementById(id));
const unread = h("span.count");
let leaving = new AbortController();

const mustEnrol = (user) => user.second_factor_required && !user.second_factor;
const dead = (title, text, ...more) => h("div.card.narrow", h("h1", title), h("p", text), more);
const missing = () =>
  dead(
    "Not found",
    "It does not exist, or it is not yours to see.",
    h("a", { href: "#/" }, "Go to the first page"),
  );

async function countUnread() {
  // The view itself says so when the server cannot be reached.
  const inbox = await api.get("/v1/notifications", { unread: true, limit: 1 }).catch(() => null);
  if (!inbox) return;
  const count = inbox.unread < MOST_COUNTED ? inbox.unread : `${MOST_COUNTED - 1}+`;
  fill(unread, inbox.unread > 0 && [` ${count}`, h("span.unseen", " unread")]);
}

function leave() {
  history.replaceState(null, "", "/");
  logOut({ forgetDrafts: true });
}

function showNavigation(user, current) {
  const tab = ({ path, title }) =>
    h(
      "a",
      { href: `#${path}`, "aria-current": path === current && "page" },
      title,
      path === "/inbox" && unread,
    );
  const tabs = user && !mustEnrol(user) && ROUTES[user.role].filter((one) => one.tab).map(tab);
  fill(navigation, tabs, user && h("span.user", named(user.name), button("Log out", leave, "quiet")));
}

function choose(path, user) {
  if (RESET.pattern.test(path)) return RESET;
  if (!user) return { title: "Log in", view: loginView };
  if (mustEnrol(user)) return { title: "Second factor", view: requiredEnrolmentView };
  return ROUTES[user.role].find(({ pattern }) => pattern.test(path)) ?? { title: "Not found", view: missing };
}

async function redraw() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const path = location.hash.slice(1) || "/";
  // The last view must take no input while another patient's is on its way.
  main.inert = true;
  let [title, user, content] = ["Not available"];
  try {
    user = !RESET.pattern.test(path) && (await isLoggedIn()) && (await api.get("/v1/account"));
    const chosen = choose(path, user);
    title = chosen.title;
    content = await chosen.view({ user, signal, redraw, countUnread }, chosen.pattern?.exec(path)[1]);
  } catch (problem) {
    if (problem.status === undefined) reportError(problem);
    content =
      problem.status === 404
        ? missing()
        : dead("Not available", problem.message, button("Try again", redraw));
  }
  if (signal.aborted) return;

  for (const open of document.querySelectorAll("dialog")) open.close();
  main.inert = false;
  document.title = `${title} · voxscreen`;
  // When the server could not even say who this is, the way to other views and to logging out stays.
  if (user !== undefined) showNavigation(user, path);
  focusHeading(fill(main, h("div.stack", content)));
  if (user?.role === "clinician" && !mustEnrol(user)) {
    countUnread();
    poll(UNREAD_EVERY_S, signal, countUnread);
  }
}

window.addEventListener("hashchange", redraw);
redraw();
