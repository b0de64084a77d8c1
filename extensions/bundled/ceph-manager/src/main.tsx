import { count, some } from "../../_cluster/src/format";
import { useLive } from "../../_cluster/src/live";
import { followNodes, unhealthy } from "../../_cluster/src/nodes";
import { act, Commands, registerTab, Step } from "../../_cluster/src/tab";
import { Alarm } from "../../_cluster/src/widgets";
import { Dashboard } from "./api";
import { onUnhealthyNodes, Screen, stateOf, view } from "./Screen";
import { registerTools } from "./tools";

const Steps = () => (
  <>
    <Step title="Make a Dashboard account for it">
      <p>
        Put a new password in the file password.txt first. The account can change only OSDs and
        pools.
      </p>
      <Commands
        lines={[
          "ceph dashboard ac-role-create switchboard",
          "ceph dashboard ac-role-add-scope-perms switchboard osd read update",
          "ceph dashboard ac-role-add-scope-perms switchboard pool read create update delete",
          "ceph dashboard ac-user-create switchboard switchboard -i password.txt",
        ]}
      />
    </Step>
    <Step title="Print the address and the certificate">
      <p>
        Use an address that leads to the active manager. Ceph's own self-signed certificate will do.
      </p>
      <Commands lines={["ceph mgr services", "ceph config-key get mgr/dashboard/crt"]} />
    </Step>
  </>
);

function Alert({ ctx, ceph }: { ctx: Switchboard.Context; ceph: Dashboard }) {
  const isNeeded = unhealthy.value.length > 0;
  const read = async () => (isNeeded && ctx.settings.url ? ceph.osds() : null);
  const { value, error } = useLive(read, [isNeeded], 30);
  if (!value && !error) return null;
  const osds = onUnhealthyNodes(value ?? []);
  const hosts = some([...new Set(osds.map(({ host }) => host))], 2);
  const named = some(
    osds.map((osd) => `osd.${osd.id} (${stateOf(osd)})`),
    2,
  );
  const found =
    osds.length > 0 ? `${named} on ${hosts}.` : `no OSD is on ${some(unhealthy.value, 2)}.`;
  const show = () => {
    view.value = "OSDs";
    ctx.surfaces.activate("ceph");
  };
  return (
    <Alarm source="Ceph" tone={error || osds.length > 0 ? "warn" : "plain"} onClick={show}>
      {error ? "its OSDs cannot be read." : found}
    </Alarm>
  );
}

Extensions.register({
  id: "ceph-manager",
  init(ctx) {
    const ceph = new Dashboard(ctx);
    registerTools(ctx, ceph);
    followNodes(ctx);
    registerTab({
      ctx,
      surface: "ceph",
      title: "Ceph",
      isSetUp: async () => !!ctx.settings.url,
      check: async () => `Connected. It has ${count((await ceph.status()).osds.total, "OSD")}.`,
      Steps,
      Alert: () => <Alert ctx={ctx} ceph={ceph} />,
      Screen: () => (
        <Screen ceph={ceph} call={(tool, args) => act(ctx, "ceph-manager", tool, args)} />
      ),
    });
  },
});
