// Forwards calls to an embedded gz-sim server. The Rust bindings are in ../server.rs.

#include <cstdint>
#include <memory>
#include <string>

#include <gz/sim/SdfEntityCreator.hh>
#include <gz/sim/Server.hh>
#include <gz/sim/ServerConfig.hh>
#include <gz/sim/System.hh>
#include <gz/sim/Util.hh>
#include <gz/sim/components/ContactSensorData.hh>
#include <gz/sim/components/DetachableJoint.hh>
#include <gz/sim/components/JointForceCmd.hh>
#include <gz/sim/components/JointPosition.hh>
#include <gz/sim/components/JointVelocity.hh>
#include <gz/sim/components/JointVelocityCmd.hh>
#include <gz/sim/components/Name.hh>
#include <gz/sim/components/Pose.hh>
#include <gz/sim/components/RaycastData.hh>
#include <sdf/Box.hh>
#include <sdf/Collision.hh>
#include <sdf/Cylinder.hh>
#include <sdf/Geometry.hh>
#include <sdf/Link.hh>
#include <sdf/Model.hh>
#include <sdf/Root.hh>
#include <sdf/Visual.hh>

using namespace gz::sim;

namespace {

// This system does nothing but give access to the server's entities.
struct Access : System, ISystemConfigure {
  void Configure(const Entity &entity, const std::shared_ptr<const sdf::Element> &,
                 EntityComponentManager &manager, EventManager &events) override {
    world = entity;
    ecm = &manager;
    creator = std::make_unique<SdfEntityCreator>(manager, events);
  }

  Entity world = kNullEntity;
  EntityComponentManager *ecm = nullptr;
  std::unique_ptr<SdfEntityCreator> creator;
};

// The layout of `Transform` in ../protocol.rs: a translation (x, y, z) and a quaternion (x, y, z, w).
using Move = double[7];

gz::math::Pose3d pose(const Move &values) {
  return {values[0], values[1], values[2], values[6], values[3], values[4], values[5]};
}

// The layout of `ShapeInstance` in ../protocol.rs.
struct Part {
  uint64_t pattern;
  double stretch[3];
  Move place;
};

template <typename Shape>
Shape make(Shape shape, const Part &part, size_t index) {
  const auto [x, y, z] = part.stretch;
  sdf::Geometry geometry = *shape.Geom();
  if (geometry.BoxShape()) {
    sdf::Box box = *geometry.BoxShape();
    box.SetSize(box.Size() * gz::math::Vector3d(x, y, z));
    geometry.SetBoxShape(box);
  } else if (geometry.CylinderShape()) {
    sdf::Cylinder cylinder = *geometry.CylinderShape();
    cylinder.SetRadius(cylinder.Radius() * x);
    cylinder.SetLength(cylinder.Length() * z);
    geometry.SetCylinderShape(cylinder);
  }
  shape.SetGeom(geometry);
  shape.SetName(shape.Name() + "_" + std::to_string(index));
  shape.SetRawPose(pose(part.place) * shape.RawPose());
  return shape;
}

// These are never freed: they live until the process exits.
Server *server;
Access *system_;

}  // namespace

extern "C" {

bool gz_start(const char *world_sdf) {
  ServerConfig config;
  config.SetSdfString(world_sdf);
  server = new Server(config);
  server->SetUpdatePeriod(std::chrono::nanoseconds(0));
  auto access = std::make_shared<Access>();
  system_ = access.get();
  return server->AddSystem(access).value_or(false) && access->ecm;
}

bool gz_step() { return server->Run(true, 1, false); }

sdf::Root *gz_parse_model(const char *model_sdf) {
  auto root = std::make_unique<sdf::Root>();
  return root->LoadSdfString(model_sdf).empty() && root->Model() ? root.release() : nullptr;
}

void gz_free_model(sdf::Root *root) { delete root; }

Entity gz_create_model(const sdf::Root *root, size_t number, const Move *transform, const Part *parts, size_t count) {
  sdf::Model copy = *root->Model();
  const sdf::Link &templates = *root->Model()->LinkByIndex(0);
  sdf::Link &link = *copy.LinkByIndex(0);
  if (count > 0) {
    link.ClearCollisions();
    link.ClearVisuals();
  }
  for (size_t index = 0; index < count; ++index) {
    const Part &part = parts[index];
    link.AddCollision(make(*templates.CollisionByIndex(part.pattern), part, index));
    if (auto *visual = templates.VisualByIndex(part.pattern)) link.AddVisual(make(*visual, part, index));
  }
  const Entity model = system_->creator->CreateEntities(&copy);
  system_->creator->SetParent(model, system_->world);
  system_->ecm->SetComponentData<components::Pose>(model, pose(*transform) * copy.RawPose());
  if (count > 0) system_->ecm->SetComponentData<components::Name>(model, copy.Name() + "_" + std::to_string(number));
  return model;
}

void gz_remove(Entity entity) { system_->creator->RequestRemoveEntity(entity); }

Entity gz_find(const char *name) { return system_->ecm->EntityByComponents(components::Name(name)); }

void gz_command_velocity(Entity joint, double velocity) {
  system_->ecm->RemoveComponent<components::JointForceCmd>(joint);
  system_->ecm->SetComponentData<components::JointVelocityCmd>(joint, {velocity});
}

void gz_command_torque(Entity joint, double torque) {
  system_->ecm->RemoveComponent<components::JointVelocityCmd>(joint);
  system_->ecm->SetComponentData<components::JointForceCmd>(joint, {torque});
}

void gz_watch_joint(Entity joint) {
  system_->ecm->CreateComponent(joint, components::JointPosition({0.0}));
  system_->ecm->CreateComponent(joint, components::JointVelocity({0.0}));
}

void gz_joint_state(Entity joint, double *angle_and_speed) {
  angle_and_speed[0] = system_->ecm->Component<components::JointPosition>(joint)->Data().at(0);
  angle_and_speed[1] = system_->ecm->Component<components::JointVelocity>(joint)->Data().at(0);
}

Entity gz_attach(Entity parent, Entity child) {
  const Entity joint = system_->ecm->CreateEntity();
  system_->ecm->CreateComponent(joint, components::DetachableJoint({parent, child, "fixed"}));
  return joint;
}

void gz_pose(Entity entity, double *axes_and_position) {
  const auto world_pose = worldPose(entity, *system_->ecm);
  const auto rotation = world_pose.Rot();
  for (const auto &vector : {rotation.XAxis(), rotation.YAxis(), rotation.ZAxis(), world_pose.Pos()}) {
    for (int axis = 0; axis < 3; ++axis) *axes_and_position++ = vector[axis];
  }
}

void gz_watch_contacts(Entity collision) {
  system_->ecm->CreateComponent(collision, components::ContactSensorData());
}

bool gz_is_touching(Entity collision) {
  return system_->ecm->Component<components::ContactSensorData>(collision)->Data().contact_size() > 0;
}

void gz_set_rays(Entity entity, const double (*rays)[2][3], size_t count) {
  components::RaycastDataInfo data;
  for (auto ray = rays; ray != rays + count; ++ray) {
    const auto &[start, end] = *ray;
    data.rays.push_back({{start[0], start[1], start[2]}, {end[0], end[1], end[2]}});
  }
  system_->ecm->CreateComponent(entity, components::RaycastData(data));
#ifdef HAS_NEEDS_RAYCAST
  // The physics system skips an entity that lacks either component. It keeps the pose up to date, and clears the
  // request after one step.
  system_->ecm->CreateComponent(entity, components::WorldPose(worldPose(entity, *system_->ecm)));
  system_->ecm->CreateComponent(entity, components::NeedsRaycast(true));
#endif
}

bool gz_ray_fractions(Entity entity, double *fractions, size_t count) {
  const auto &results = system_->ecm->Component<components::RaycastData>(entity)->Data().results;
  if (results.size() != count) return false;
  for (const auto &result : results) *fractions++ = result.fraction;
  return true;
}

}  // extern "C"
