// The one-page report. printed_report.py supplies its content, and lettering.py prepares people's text.
#import "../printing/parts.typ": *
#let (review, summary) = (content.review, content.summary)
#let colour-of(outcome) = if content.withdrawn { muted } else { colours.at(outcome, default: accent) }

#show: styled.with("Voice screening report")
#set table(inset: (x: 3pt, y: if content.measures.values().flatten().len() > 16 { 2.4pt } else { 3.4pt }))

// Lays the body out wider and scales it down, until it is no taller than `room`.
#let shrunk(body, width, room) = {
  let height-at(factor) = measure(block(width: width / factor, body)).height * factor
  let (factor, height) = (1, height-at(1))
  while height > room {
    factor *= calc.clamp(room / height, 0.8, 0.97)
    height = height-at(factor)
  }
  let laid-out = block(width: width / factor, body)
  if factor < 1 { laid-out = scale(factor * 100%, origin: top + left, reflow: true, laid-out) }
  (body: laid-out, height: height)
}

#let top-line = masthead(
  [Voice screening report],
  text(weight: 600, fill: if content.withdrawn { alarm } else if review == none { amber } else { colour-of(review.verdict) }, {
    if content.withdrawn [Withdrawn: entered in error] else if review == none [Preliminary: not yet reviewed] else [Clinician's verdict: #lower(review.verdict)]
  }),
)

#let cautions = if content.cautions != () {
  panel(alarm, text(weight: 600, fill: alarm, content.cautions.join(linebreak())))
}

// A radar chart. The disc is the healthy range, and further out is worse.
#let profile = if content.profile != () {
  let (width, height, unit) = (72mm, 48mm, 8.6mm)
  let spokes = content.profile.enumerate().map(((index, axis)) => (..axis, angle: 360deg * index / content.profile.len()))
  let at(axis, reach) = (width / 2 + unit * reach * calc.sin(axis.angle), height / 2 - unit * reach * calc.cos(axis.angle))
  let centred((x, y), body) = place(dx: x - 20mm, dy: y - 20mm, box(width: 40mm, height: 40mm, align(center + horizon, body)))
  let middle = (width / 2, height / 2)
  let known = spokes.filter(axis => axis.reach != none)
  let corners = known.map(axis => at(axis, axis.reach))
  stack(spacing: 3pt, box(width: width, height: height, {
    centred(middle, circle(radius: 2 * unit, fill: white, stroke: rule))
    // Under the disc, so that only what lies beyond the healthy range is red.
    if corners.len() > 2 { place(polygon(fill: alarm.lighten(70%), ..corners)) }
    centred(middle, circle(radius: unit, fill: rgb("#cfe9d8")))
    for axis in spokes {
      place(line(start: middle, end: at(axis, 2), stroke: rule))
      let (x, y) = at(axis, 2.45)
      let value = text(weight: if axis.worse { 700 } else { 400 }, fill: if axis.worse { alarm } else { ink }, axis.value_text.replace("-", "−"))
      centred((x + 5.5mm * calc.sin(axis.angle), y), text(size: 6.8pt, par(leading: 0.4em)[#text(fill: muted, axis.label)\ #value]))
    }
    if corners.len() > 1 { place(polygon(stroke: 0.6pt + muted, ..corners)) }
    for axis in known { centred(at(axis, axis.reach), circle(radius: 1.5pt, fill: if axis.worse { alarm } else { accent })) }
  }), box(width: width, align(center, text(size: 6.8pt, fill: muted)[Voice profile: green is healthy, and further out is worse])))
}

#let outcome = panel(colour-of(content.outcome), grid(
  columns: (1fr, auto), column-gutter: 10pt,
  stack(spacing: 8pt, ..(
    small[Automatic screening],
    text(size: 15pt, weight: 700, fill: colour-of(content.outcome), content.outcome),
    ..if summary != none {(
      if summary.probability != none [
        Probability of pathology *#summary.probability*, at equal priors
        #if summary.thresholds != () [\ #small(summary.thresholds.join(", "))]
      ],
      if summary.scores.len() > 1 {
        summary.scores.map(score => [#score.label #score.probability #small[(weight #score.weight)]]).join(h(1em))
      },
    )},
    content.meaning,
    if summary != none { summary.explanation },
    if content.subtype != none { lettered(content.subtype) },
  ).filter(part => part != none)),
  profile,
))

#let flags = (
  low: text(weight: 700, fill: alarm)[Low],
  high: text(weight: 700, fill: alarm)[High],
  unreliable: text(weight: 600, fill: amber)[Unreliable],
)

#let measures = {
  heading[Measures]
  table(
    columns: (1fr, auto, auto, auto, auto), align: (left, right, left, right, left).map(side => side + bottom),
    ..for (channel, rows) in content.measures {
      let range = if rows.any(row => row.range != "") { small[Healthy range] } else { [] }
      (pad(top: 3pt, text(weight: 700, channel)), small[Value], [], range, [])
      for row in rows {
        let value = if row.flag == "unreliable" { text(fill: muted)[(#row.value)] } else if row.flag in flags {
          strong(row.value)
        } else { row.value }
        (row.label, value, small(row.unit), row.range, flags.at(row.flag, default: []))
      }
    },
  )
  let rows = content.measures.values().flatten()
  block(above: 6pt, small({
    if rows.any(row => row.range != "") [Ranges are the central 95% of healthy speakers, of the patient's sex where known.]
    if rows.any(row => row.flag == "unreliable") [ Unreliable: this signal invalidates the measure.]
    if rows.any(row => row.value == "–") [ A dash: undefined for this recording.]
  }))
}

#let answers = {
  heading[Patient's answers]
  if content.answers.all(((_, answer)) => answer == none) { text(fill: muted)[No questions were answered.] } else {
    table(
      columns: (1fr, auto), align: (left, right),
      ..for (question, answer) in content.answers {
        (question, if answer == none { text(fill: muted)[–] } else if answer == true {
          text(weight: 700, fill: alarm)[Yes]
        } else if answer == false [No] else { str(answer) })
      },
    )
  }
}

#let quality = if content.has_report {
  heading[Recording quality]
  if content.problems == () { text(fill: muted)[No problems were found.] } else {
    stack(spacing: 6pt, ..for (channel, message) in content.problems { (strong(channel), lettered(message)) })
  }
}

#let ratings = if summary != none and summary.cape_v != () {
  heading[Estimated CAPE-V]
  table(
    columns: (1fr, auto, auto), align: (left, right, right),
    small[0 to 100], [], small[90% interval],
    ..for rating in summary.cape_v { (rating.label, strong(rating.estimate), rating.interval) },
  )
}

#let details = if summary != none {
  let published = summary.scores.filter(score => score.glcm_probability != none)
  if published != () {
    let each = published.map(score => [#score.label: co-occurrence #score.glcm_probability, CSD #score.csd_probability.])
    text(size: 6.8pt, fill: muted)[*Details.* #each.join[ ] #summary.published_methods]
  }
}

#let results = if content.measures == (:) {
  grid(columns: (1fr, 1fr), column-gutter: 18pt, answers, quality)
} else {
  grid(columns: (1.95fr, 1fr), column-gutter: 14pt, measures, stack(spacing: 12pt, ..(ratings, answers, quality).filter(part => part != none)))
}

#let findings = if content.findings != () {
  heading[Clinician's findings]
  grid(
    columns: (auto, 1fr), column-gutter: 10pt, row-gutter: 6pt,
    ..for (label, words) in content.findings { (text(fill: muted, label), lettered(words)) },
  )
}

// The review, with each of its texts cut to `limit` letters.
#let review-panel(limit) = if review == none {
  panel(amber, stack(spacing: 7pt, small[Clinician's review], text(size: 10pt, weight: 600, content.not_reviewed)))
} else {
  let colour = colour-of(review.verdict)
  panel(colour, stack(
    spacing: 10pt,
    grid(
      columns: (auto, 1fr), column-gutter: 18pt, row-gutter: 7pt, align: (left + top, right + top),
      small[Clinician's review], small(review.when),
      text(size: 15pt, weight: 700, fill: colour, review.verdict),
      text(weight: 600, size: if review.clinician.text.len() > 150 { 6.5pt } else { 1em }, {
        lettered(review.clinician)
      }),
    ),
    ..review.texts.map(((label, words)) => {
      let letters = words.text.clusters()
      let cut = letters.len() > limit
      // At the end of a word, or "15 minutes" could become "1".
      let shown = if cut {
        letters.slice(0, limit).join(default: "").replace(regex("\s+\S{0,24}$"), "") + " …"
      } else { words.text }
      let notice = text(size: 7.6pt, weight: 700, fill: amber)[ Shortened to fit. The full text is in voxscreen.]
      stack(
        spacing: 6pt,
        small(label) + if cut { h(4pt) + notice },
        lettered((..words, text: shown), width: 100%),
      )
    }),
  ))
}

// The whole review if there is room, at worst in smaller type; otherwise as much as there is room for.
#let fitted-review(width, height) = {
  let fits(body) = measure(block(width: width, body)).height <= height
  let compact(limit) = text(size: 7.6pt, review-panel(limit))
  if review == none { return review-panel(0) }
  let longest = calc.max(0, ..review.texts.map(((_, words)) => words.text.clusters().len()))
  if longest < 4000 and fits(review-panel(longest)) { return review-panel(longest) }
  // From below, since each trial costs time and memory in proportion to its length.
  let (fitting, too-many) = (20, 400)
  while fits(compact(too-many)) {
    if too-many >= longest { return compact(too-many) }
    (fitting, too-many) = (too-many, 2 * too-many)
  }
  while too-many - fitting > calc.max(20, fitting / 8) {
    let limit = calc.div-euclid(fitting + too-many, 2)
    if fits(compact(limit)) { fitting = limit } else { too-many = limit }
  }
  // A text that is nearly whole deserves one more trial.
  if longest < too-many and fits(compact(longest)) { return compact(longest) }
  shrunk(compact(fitting), width, height).body
}

#let peoples-texts = (content.name, ..content.identifiers, ..content.findings.map(((_, words)) => words)) + if review != none {
  (review.clinician, ..review.texts.map(((_, words)) => words))
}

#let footer = block(width: 100%, inset: (top: 7pt), stroke: (top: rule), stack(spacing: 6pt, ..(
  text(weight: 700, content.disclaimer) + [ A clinician makes the decision.],
  if content.has_report { small(lettered(content.model)) },
  details,
  if peoples-texts.any(words => words.spelt_out) {
    unicode-note
  },
  text(size: 6.6pt, fill: muted, content.references.join(h(1fr))),
).filter(part => part != none)))

// Every part is measured and placed, so nothing can flow on to a second page.
#layout(page => {
  let gap = 13pt
  let height-of(body) = measure(block(width: page.width, body)).height
  let room = page.height - height-of(footer) - 2 * gap
  let least-for-review = calc.min(height-of(review-panel(200)), 48mm)
  let parts = (top-line, patient, cautions, outcome, results, findings).filter(part => part != none)
  let upper = shrunk(stack(spacing: gap, ..parts), page.width, room - least-for-review)
  block(width: 100%, height: page.height, breakable: false, {
    stack(spacing: gap, upper.body, fitted-review(page.width, room - upper.height))
    place(bottom, footer)
  })
})
