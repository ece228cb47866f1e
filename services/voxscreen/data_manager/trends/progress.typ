// The progress report. progress_report.py supplies its content, with each chart's marks from 0 to 1.
#import "../printing/parts.typ": *

#show: styled.with("Voice progress report")
#set page(margin: (x: 16mm, top: 14mm, bottom: 21mm), footer: context stack(
  spacing: 5pt,
  line(length: 100%, stroke: rule),
  text(size: 7.6pt, weight: 700)[#content.disclaimer A clinician makes the decision.],
  text(size: 6.6pt, fill: muted, (..content.references, counter(page).display("1 / 1", both: true)).join(h(1fr))),
))
// A loose second page must say whose it is.
#set page(header: context if counter(page).get().first() > 1 { small(lettered(content.name)) })
#set table(inset: (x: 3pt, y: 3pt))

#let tones = (worsened: alarm, improved: colours.Healthy, possible: amber)
#let milestone-line = 0.7pt + accent
#let change-line = (paint: amber, thickness: 0.7pt, dash: "dotted")
#let baseline-line = (paint: muted, thickness: 0.5pt, dash: "dashed")
#let tiny(body, fill: muted) = text(size: 6.4pt, fill: fill, body)

#let judgement = if content.headline != none {
  let colour = tones.at(content.tone, default: accent)
  panel(colour, stack(
    spacing: 7pt,
    small[The latest visit, judged automatically],
    text(size: 12pt, weight: 700, fill: colour, content.headline),
    ..content.reasons.map(((sentence, dates)) => [#sentence #small(dates)]),
  ))
}

#let marker(look, size: 1.7pt) = if look == "left_out" { text(size: 8pt, fill: muted)[×] } else if look == "unreviewed" {
  circle(radius: size, fill: white, stroke: 0.6pt + ink)
} else { rotate(45deg, square(size: 2.1 * size, fill: colours.at(look))) }

#let chart(plot) = block(breakable: false, stack(spacing: 3pt, text(weight: 600, plot.title), layout(room => {
  let (gutter, above, height) = (24pt, 10pt, 27mm)
  let width = room.width - gutter - 4pt
  let at(x, y) = (gutter + x * width, above + (1 - y) * height)
  let put((x, y), body, side: center) = place(
    dx: x - if side == right { 42pt } else { 20pt }, dy: y - 10pt,
    box(width: 40pt, height: 20pt, align(side + horizon, body)),
  )
  let across(y, stroke) = place(line(start: at(0, y), end: at(1, y), stroke: stroke))
  let down(x, stroke) = place(line(start: at(x, 0), end: at(x, 1), stroke: stroke))
  box(width: room.width, height: above + height + 12pt, {
    for (y, label) in plot.y_ticks { across(y, rule); put(at(0, y), tiny(label), side: right) }
    for (x, label) in content.x_ticks { put(at(x, -0.1), tiny(label)) }
    for step in content.milestones.filter(step => step.x != none) {
      down(step.x, milestone-line)
      put(at(step.x, 1.07), tiny(strong(step.number), fill: accent))
    }
    for x in plot.changes { down(x, change-line) }
    if plot.baseline != none { across(plot.baseline, baseline-line) }
    for (first, ..rest) in plot.lines {
      place(curve(stroke: 0.7pt + ink, curve.move(at(..first)), ..rest.map(each => curve.line(at(..each)))))
    }
    for (x, y, look) in plot.points { put(at(x, y), marker(look, size: if plot.points.len() > 40 { 1pt } else { 1.7pt })) }
  })
})))

#let key(mark, words) = box(grid(columns: 2, column-gutter: 3pt, align: horizon, mark, tiny(words)))
#let charts = {
  grid(columns: (1fr, 1fr), column-gutter: 12pt, row-gutter: 8pt, ..content.charts.map(chart))
  block(above: 6pt, (
    key(marker("unreviewed"))[Not reviewed],
    key(marker("Healthy"))[Reviewed: healthy],
    key(marker("Pathological"))[Reviewed: pathological],
    key(marker("left_out"))[Not compared, or unreliable],
    key(line(length: 10pt, stroke: baseline-line))[Baseline],
    key(line(length: 10pt, stroke: change-line))[Recorded differently],
    key(line(length: 10pt, stroke: milestone-line))[Milestone],
  ).join(h(1fr)))
  for note in content.notes { block(above: 6pt, small(note)) }
}

#let milestones = if content.milestones != () {
  heading[Milestones]
  table(
    columns: (auto, auto, auto, 1fr, auto),
    ..for step in content.milestones {
      (text(weight: 700, fill: accent, step.number), step.day, step.kind, lettered(step.note), small(step.baseline))
    },
  )
}

#let side-by-side = if content.pair != none {
  let pair = content.pair
  heading[Two visits side by side]
  table(
    columns: (1fr, auto, auto, auto, auto), align: (left, right, right, right, left), column-gutter: 0pt,
    inset: (x: 6pt, y: 2.8pt),
    table.header([], ..pair.dates.map(strong), small[Difference], []),
    ..for (label, ..both) in pair.findings {
      (label, ..both.map(each => text(weight: 600, fill: colours.at(each, default: muted), each)), [], [])
    },
    ..for (label, first, second, difference, unit) in pair.measures {
      (label, first, second, if difference == none { small[not alike] } else { difference }, small(unit))
    },
  )
  for note in pair.notes { block(above: 6pt, small(note)) }
}

#let peoples-texts = (content.name, ..content.identifiers, ..content.milestones.map(step => step.note))
#let parts = (
  masthead([Voice progress report], none),
  patient,
  judgement,
  if content.charts == () { text(fill: muted)[There are no results yet.] } else { charts },
  milestones,
  side-by-side,
  if peoples-texts.any(words => words.spelt_out) { unicode-note },
)
#for part in parts.filter(part => part != none) { block(below: 13pt, width: 100%, part) }
