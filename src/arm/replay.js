// Draws an arm's episode for the report's player.
function showViews() {
  return [showArm("from above", 1), showArm("from the side", 2)];
}

function showArm(caption, verticalAxis) {
  const project = (point) => [point[0], point[verticalAxis]];
  const allPoints = episode.postures.flatMap(([links, ...others]) => [...links, ...others]);
  const blockPositions = episode.block.map(([position]) => position);
  const [view, pixel] = addView(caption, [...allPoints, ...blockPositions].map(project), 110);
  const cubeSize = [episode.cube, episode.cube];
  if (verticalAxis === 2) add(view, "rect", { x: -1e4, y: -1e4, width: 2e4, height: 1e4, fill: "#e4e7eb" });
  for (const [position, size] of episode.block) {
    add(view, "rect", { ...box(project(position), project(size)), fill: SOLID });
  }
  const links = add(view, "polyline", { class: "robot", fill: "none", stroke: "#9aa5b1", "stroke-width": 44, opacity: 0.55 });
  const goal = add(view, "rect", { fill: "none", stroke: "#1f2933", "stroke-width": pixel, "stroke-dasharray": 4 * pixel });
  const cube = add(view, "rect", { fill: "#f7d070", stroke: "#8d6e1f", "stroke-width": pixel });
  const lineCap = verticalAxis === 2 ? "butt" : "square";
  const cup = add(view, "polyline", { stroke: "#1f2933", "stroke-width": 20, "stroke-linecap": lineCap });
  addPath(view, episode.postures.map(([, tip]) => project(tip)), 1.6 * pixel);
  return (frame) => {
    const [joints, tip, cubePosition, goalPosition] = episode.postures[frame];
    set(links, { points: joints.map(project).join(" ") });
    set(cup, { points: [joints.at(-1), tip].map(project).join(" ") });
    set(cube, box(project(cubePosition), cubeSize));
    set(goal, box(project(goalPosition), cubeSize));
  };
}
