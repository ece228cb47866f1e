// What the printed reports share. lettering.py prepares people's text.
#let content = json(bytes(sys.inputs.content))

#let ink = rgb("#17222b")
#let muted = rgb("#55626d")
#let accent = rgb("#14566b")
#let rule = 0.4pt + rgb("#c9d1d7")
#let alarm = rgb("#a3231a")
#let amber = rgb("#855400")
#let colours = (Healthy: rgb("#1d6b3c"), Borderline: amber, Pathological: alarm, Failed: alarm)

#let styled(title, body) = {
  set document(title: title)
  set page(paper: "a4", margin: (x: 16mm, top: 14mm, bottom: 13mm))
  set text(font: content.fonts, size: 8.8pt, fill: ink, hyphenate: false, fallback: false)
  set par(leading: 0.6em, spacing: 0.9em)
  set block(spacing: 0pt)
  set table(stroke: (x, y) => (bottom: rule))
  show heading: it => block(below: 7pt, sticky: true, text(size: 10pt, weight: 700, fill: accent, it.body))
  body
}

#let small(body) = text(size: 7.6pt, fill: muted, body)

// A word too long for its line, such as a link, would otherwise run off the page.
#let breakable(words) = words.replace(regex("\S{24,}"), word => {
  let joins = word.text.contains(regex("[\p{Arabic}\p{Nko}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Han}]"))
  if joins and word.text.clusters().len() < 60 { return word.text }
  word.text.clusters().chunks(8).map(chunk => chunk.join()).join("\u{200b}")
})

// In a block of its own, so that its direction cannot reorder the words around it, nor a pile of accents
// print over them.
#let lettered(words, ..options) = block(..options, clip: true, outset: 0.9em, {
  set text(lang: words.language, dir: if words.right_to_left { rtl } else { ltr })
  par(breakable(words.text))
})

#let panel(colour, body, ..options) = block(
  width: 100%, inset: (x: 10pt, y: 9pt), fill: colour.lighten(94%), stroke: (left: 2.5pt + colour),
  ..options, body,
)

#let masthead(title, aside) = block(width: 100%, inset: (bottom: 7pt), stroke: (bottom: 1pt + accent), grid(
  columns: (1fr, auto), align: bottom, text(size: 16pt, weight: 700, fill: accent, title), aside,
))

#let unicode-note = small[A letter that this report has no font for is given as its Unicode number, in square brackets.]

#let patient = stack(
  spacing: 11pt,
  {
    set text(size: if content.name.text.len() > 150 { 9pt } else { 14pt }, weight: 600)
    set par(leading: 0.75em)
    lettered(content.name)
  },
  ..if content.identifiers != () {
    (par(content.identifiers.map(each => box(lettered(each))).join(h(1.5em))),)
  },
  grid(
    columns: content.details.len(), column-gutter: 1fr, row-gutter: 5pt,
    ..content.details.map(((label, _)) => small(label)),
    ..content.details.map(((_, value)) => value),
  ),
)
