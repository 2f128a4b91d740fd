// Draws a wheeled robot's episode for the report's player.
function showViews() {
  const path = episode.poses.map(([x, y]) => [x, y]);
  const corners = episode.obstacles.flatMap(([x, y, length, width, yaw = 0]) => {
    const [cos, sin] = [Math.cos, Math.sin].map((f) => Math.abs(f((yaw * Math.PI) / 180)));
    const [dx, dy] = width ? [(length * cos + width * sin) / 2, (length * sin + width * cos) / 2] : [length, length];
    return [[x - dx, y - dy], [x + dx, y + dy]];
  });
  const points = [...path, ...corners, ...episode.zones, ...episode.lights.map((light) => light.at)];
  const [view, pixel] = addView("from above", points, episode.margin + episode.radius);
  for (const [x, y, length, width, yaw] of [...episode.walls, ...episode.obstacles]) {
    if (width === undefined) add(view, "circle", { cx: x, cy: y, r: length, fill: SOLID });
    else add(view, "rect", { ...box([x, y], [length, width]), transform: `rotate(${yaw} ${x} ${y})`, fill: SOLID });
  }
  for (const [cx, cy, r] of episode.zones) add(view, "circle", { cx, cy, r, fill: "#009e7333" });
  for (const { at: [cx, cy], name } of episode.lights) {
    add(view, "circle", { cx, cy, r: 9 * pixel, fill: "#f7d070" });
    const label = { x: cx, y: -cy - 14 * pixel, transform: "scale(1 -1)", "text-anchor": "middle" };
    add(view, "text", { ...label, "font-size": 12 * pixel, fill: "#52606d" }).textContent = name;
  }
  addPath(view, path, pixel);
  const [robot, r] = [add(view, "g", { class: "robot" }), Math.max(episode.radius, 3 * pixel)];
  add(robot, "circle", { r, fill: "#fff", stroke: "#1f2933", "stroke-width": 1.5 * pixel });
  add(robot, "path", { d: `M0 0H${r}`, stroke: "#1f2933", "stroke-width": 1.5 * pixel });
  const showRobot = (frame) => {
    const [x, y, yaw] = episode.poses[frame];
    set(robot, { transform: `translate(${x} ${y}) rotate(${yaw})` });
  };
  return [showRobot];
}
