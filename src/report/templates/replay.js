"use strict";
// The domain's script defines `showViews()`, which draws `episode` and returns functions that show one frame.
const replay = JSON.parse(document.getElementById("recordings").textContent);
const [episodeSelect, timeSlider, playButton, strip, views, statusLine] =
  ["episode", "scrub", "play", "strip", "views", "status"].map((id) => document.getElementById(id));
const SOLID = "#7b8794";
let episode, frameRenderers, timer;

function add(parent, name, attributes = {}) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  parent.append(element);
  return set(element, attributes);
}

function set(element, attributes) {
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

const box = ([x, y], [width, height]) => ({ x: x - width / 2, y: y - height / 2, width, height });

// Returns a group in which y points up, and the size of about one pixel.
function addView(caption, points, margin) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [left, top] = [Math.min(...xs) - margin, Math.max(...ys) + margin];
  const [width, height] = [Math.max(...xs) + margin - left, top - Math.min(...ys) + margin];
  const figure = views.appendChild(document.createElement("figure"));
  const svg = add(figure, "svg", { viewBox: [left, -top, width, height].join(" ") });
  figure.appendChild(document.createElement("figcaption")).textContent = caption;
  const group = add(svg, "g", { transform: "scale(1 -1)", "stroke-linecap": "round", "stroke-linejoin": "round" });
  return [group, Math.max(width, height) / 500];
}

// Returns each run of frames in the same state, as its start frame, its exclusive end frame and its colour.
function listStateSegments() {
  const segments = [];
  episode.states.forEach((state, frame) => {
    const isNewSegment = frame === 0 || state !== episode.states[frame - 1];
    if (isNewSegment) segments.push([frame, frame, replay.states[state].colour]);
    segments.at(-1)[1] = frame + 1;
  });
  return segments;
}

function addPath(view, points, pixel) {
  for (const [first, end, stroke] of listStateSegments()) {
    const part = points.slice(first, end + 1).join(" ");
    add(view, "polyline", { class: "path", points: part, fill: "none", stroke, "stroke-width": 2.5 * pixel });
  }
}

function showFrame() {
  const frame = timeSlider.valueAsNumber;
  const state = episode.states[frame];
  frameRenderers.forEach((render) => render(frame));
  statusLine.textContent = `${replay.states[state].label}, ${(episode.steps[frame] * episode.period).toFixed(1)} s`;
  for (const card of document.querySelectorAll(".state")) card.classList.toggle("active", Number(card.dataset.state) === state);
}

function showEpisode() {
  pause();
  episode = replay.episodes[episodeSelect.selectedIndex];
  views.replaceChildren();
  strip.replaceChildren();
  frameRenderers = showViews();
  set(strip, { viewBox: `0 0 ${episode.states.length} 1` });
  for (const [x, end, fill] of listStateSegments()) add(strip, "rect", { x, width: end - x, height: 1, fill });
  timeSlider.max = episode.states.length - 1;
  timeSlider.value = 0;
  showFrame();
}

function pause() {
  timer = clearInterval(timer);
  playButton.textContent = "Play";
}

function play() {
  if (timeSlider.value === timeSlider.max) timeSlider.value = 0;
  playButton.textContent = "Pause";
  timer = setInterval(() => {
    timeSlider.stepUp();
    showFrame();
    if (timeSlider.value === timeSlider.max) pause();
  }, 30);
}

for (const { title } of replay.episodes) episodeSelect.add(new Option(title[0].toUpperCase() + title.slice(1)));
episodeSelect.addEventListener("change", showEpisode);
timeSlider.addEventListener("input", showFrame);
playButton.addEventListener("click", () => (timer ? pause() : play()));
showEpisode();
