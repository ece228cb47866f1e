// The questions that go with a recording: as the patient is asked them, and as the clinician reads them.

export const WARNING_SIGNS = [
  ["trouble_breathing", "Do you have trouble breathing?", "Trouble breathing"],
  ["trouble_swallowing", "Do you have trouble swallowing?", "Trouble swallowing"],
  ["hoarse_over_four_weeks", "Have you been hoarse for over four weeks?", "Hoarse for over four weeks"],
  ["coughing_blood", "Have you coughed up blood?", "Coughing blood"],
  ["neck_lump", "Do you have a lump in your neck?", "A lump in the neck"],
  [
    "recent_surgery_or_intubation",
    "Have you recently had neck surgery or a breathing tube?",
    "Recent neck surgery or intubation",
  ],
  ["smoking", "Do you smoke?", "Smoking"],
].map(([name, question, label]) => ({ name, question, label }));
