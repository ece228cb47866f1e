import assert from "node:assert/strict";
import { test } from "node:test";
import { combine } from "../../../../services/voxscreen/gateway/web/dashboard/corrections/combining.js";

test("each person's change is kept, and only a disagreement is a clash", () => {
  const seen = { mine: 1, theirs: [1], agreed: 1, disputed: { grade: 1 }, untouched: null };
  const typed = { ...seen, mine: 2, agreed: 2, disputed: { grade: 2 } };
  const latest = { ...seen, theirs: [], agreed: 2, disputed: { grade: 3 }, version: 2 };
  assert.deepEqual(combine(seen, typed, latest), {
    combined: { ...typed, theirs: [] },
    clashes: ["disputed"],
  });
});
