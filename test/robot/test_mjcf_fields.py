"""Every field and flag of MuJoCo's model is accounted for, so that a new one can't slip through."""

import pytest
from pytest import approx

from support import constant, scenario_of, simulate, write
from torquelab import InputError, Simulation, load_robot

mujoco = pytest.importorskip("mujoco")

# By prefix. A `*` stands for every field of a kind of element that is refused or ignored whole.
CARRIED = {
    "": "qpos0 qpos_spring names paths opt",
    "actuator_": """actlimited actnum actrange armature biasprm biastype ctrladr ctrllimited ctrlnum
        ctrlrange ctrlspec damping delay dynprm dyntype forcelimited forcerange gainprm gaintype
        gear group history outadr plugin trnid trntype""",
    "eq_": "*",
    "tendon_": """actfrclimited actfrcrange adr damping frictionloss invweight0 length0 lengthspring
        limited margin num range solimp_lim solref_lim stiffness""",
    "wrap_": "objid prm type",
    "body_": "gravcomp inertia invweight0 ipos iquat mass mocapid parentid pos quat rootid weldid",
    "dof_": "armature damping frictionloss jntid",
    "exclude_": "signature",
    "geom_": """bodyid conaffinity condim contype dataid friction group margin matid pos priority
        quat rgba size solimp solref type""",
    "flg_": "gravcomp",
    "hfield_": "adr data ncol nrow size",
    "jnt_": """actfrclimited actfrcrange actgravcomp axis bodyid dofadr limited margin pos qposadr
        range solref stiffness type""",
    "key_": "act ctrl mpos mquat qpos qvel",
    "mesh_": "face faceadr facenum pathadr pos quat scale vert vertadr vertnum",
    "pair_": "dim friction geom1 geom2 margin solimp solref",
    "sensor_": "cutoff delay history interval noise objid objtype refid type",
    "site_": "bodyid pos quat size type",
    "opt.": """cone density disableactuator disableflags enableflags fricmix gravity impratio
        integrator timestep viscosity wind""",
    "mjDSBL_": """ACTUATION CLAMPCTRL CONSTRAINT CONTACT DAMPER EQUALITY FILTERPARENT FRICTIONLOSS
        GRAVITY LIMIT SPRING""",
    "mjINT_": "EULER RK4 IMPLICIT IMPLICITFAST DISCRETE",
    "mjDYN_": "NONE FILTER FILTEREXACT DCMOTOR INTEGRATOR PID",
    "mjGAIN_": "FIXED PID DCMOTOR",
    "mjBIAS_": "NONE AFFINE DCMOTOR",
    "mjTRN_": "JOINT JOINTINPARENT TENDON SITE",
    "mjGEOM_": "PLANE HFIELD SPHERE CAPSULE ELLIPSOID CYLINDER BOX MESH",
}
REFUSED = {
    **dict.fromkeys(("cap_", "flex", "efm", "plugin"), "*"),
    "actuator_": "cranklength dampingpoly",
    "tendon_": """armature capadr capnum dampingpoly plasticadr slipadr springyield stiffnesspoly
        tensionref""",
    "wrap_": "capstan",
    "body_": "plugin",
    "dof_": "dampingpoly",
    "flg_": "adhesion surfacevel",
    "geom_": "adhesion fluid plugin surfacevel",
    "jnt_": "plasticadr springyield stiffnesspoly",
    "key_": "plastic",
    "pair_": "adhesion",
    "sensor_": "plugin",
    "tree_": "sleep_policy",
    "opt.": "o_friction o_margin o_solimp o_solref solmix",
    "mjENBL_": "OVERRIDE",
    "mjDYN_": "MUSCLE USER",
    "mjGAIN_": "AFFINE MUSCLE SO3 USER",
    "mjBIAS_": "MUSCLE SO3 USER",
    "mjTRN_": "SLIDERCRANK BODY SO3 UNDEFINED",
    "mjGEOM_": "SDF",
}
# Looks, user data, indices and values derived from the rest.
NO_EFFECT = {
    **dict.fromkeys(("cam_", "light_", "mat_", "tex_", "skin_", "name_", "bvh_", "oct_"), "*"),
    **dict.fromkeys(("numeric_", "text_", "tuple_", "B_", "D_", "M_", "map", "ten_"), "*"),
    "": "names_map signature stat vis",
    "actuator_": "acc0 actadr actearly historyadr length0 lengthrange outnum user",
    "tendon_": "actuatorid group matid rgba treeid treenum type user width",
    "body_": """bvhadr bvhnum conaffinity contype dofadr dofnum geomadr geomnum jntadr
        jntnum margin sameframe simple subtreemass treeid user""",
    "dof_": "M0 Madr bodyid invweight0 length parentid simplenum treeid",
    "geom_": "aabb castshadow gap rbound sameframe user",
    "hfield_": "pathadr",
    "jnt_": "actuatorid group user",
    "key_": "time",
    "mesh_": """bvhadr bvhnum extrema facenormal facetexcoord graph graphadr
        hullblk hulledge_id hulledge_vert hullvertadr normal normaladr normalnum octadr octnum
        polyadr polymap polymapadr polymapnum polynormal polynum polyvert polyvertadr
        polyvertnum texcoord texcoordadr texcoordnum""",
    "pair_": "gap signature",
    "sensor_": "adr datatype dim historyadr intprm needstage reftype user",
    "site_": "dataid group matid rgba sameframe user",
    "tree_": "bodyadr bodynum dofadr dofnum",
    "opt.": "magnetic",
    "mjDSBL_": "SENSOR",
    "mjENBL_": "ENERGY FWDINV INVDISCRETE IPC",
    "mjGEOM_": "ARROW ARROW1 ARROW2 LINE LINEBOX FLEX SKIN LABEL TRIANGLE DISC NONE",
}
# How MuJoCo approximates the same physics. These have no effect either: the solver is our own.
NUMERICAL = {
    "dof_": "solimp solref",
    "jnt_": "solimp",
    "tendon_": "solimp_fri solref_fri",
    "pair_": "solreffriction",
    "opt.": """ccd_iterations ccd_tolerance iterations jacobian ls_iterations
        ls_tolerance noslip_iterations noslip_tolerance sdf_initpoints sdf_iterations
        sleep_tolerance solver tolerance""",
    "mjDSBL_": """AUTORESET EULERDAMP ISLAND MIDPHASE MULTICCD NATIVECCD REFSAFE
        WARMSTART""",
    "mjENBL_": "DIAGEXACT PRIMALNOSLIP SLEEP SPECULATIVE",
}


def test_each_field_and_flag_is_listed_once():
    model = mujoco.MjModel.from_xml_string("<mujoco/>")

    def fields(record):
        public = (name for name in dir(record) if not name.startswith("_"))
        return [name for name in public if not callable(getattr(record, name))]

    is_size = {
        name: name[0] == "n" and isinstance(getattr(model, name), int) for name in dir(model)
    }
    names = [name for name in fields(model) if not is_size[name]]
    names += [f"opt.{name}" for name in fields(model.opt)]
    for kind in ("DisableBit", "EnableBit", "Integrator", "Dyn", "Gain", "Bias", "Trn", "Geom"):
        names += [n for n in getattr(mujoco, f"mjt{kind}").__members__ if not n.startswith("mjN")]
    listed = [
        name
        for table in (CARRIED, REFUSED, NO_EFFECT, NUMERICAL)
        for prefix, words in table.items()
        for name in (
            [name for name in names if name.startswith(prefix)]
            if words == "*"
            else [prefix + word for word in words.split()]
        )
    ]
    assert sorted(listed) == sorted(names)


MOTOR = '<actuator><motor joint="j" ctrlrange="-5 5"/></actuator>'
FLOOR = '<geom name="floor" type="plane" size="1 1 1" pos="0 0 -9"/>'


def pendulum(rest, world=""):
    rod = '<geom name="rod" type="capsule" fromto="0 0 0 .3 0 0" size=".02" mass="1"/>'
    body = f'<body name="arm"><joint name="j" axis="0 1 0"/>{rod}<site name="s"/></body>'
    option = '<option timestep="0.001"/>'
    return write("r.xml", f"<mujoco>{option}<worldbody>{world}{body}</worldbody>{rest}</mujoco>")


def actuators(*attributes, kind="general"):
    inside = "".join(f'<{kind} name="m{i}" joint="j" {a}/>' for i, a in enumerate(attributes))
    return f"<actuator>{inside}</actuator>"


def flag(name):
    return f'<option><flag {name}="disable"/></option>'


@pytest.mark.parametrize(
    ("rest", "tolerance"),
    [
        (flag("actuation") + MOTOR, 1e-9),
        (flag("equality") + MOTOR + '<equality><joint joint1="j"/></equality>', 1e-9),
        (flag("damper") + actuators('damping=".3"'), 1e-9),
        (actuators('damping=".3" armature=".01"'), 1e-9),
        (
            '<option actuatorgroupdisable="2"/>'
            + actuators('ctrlrange="-1 1"', 'group="2" ctrlrange="-50 50"'),
            1e-9,
        ),
        ('<option integrator="RK4"/>' + MOTOR, 1e-9),
        (actuators('delay=".05" nsample="60" ctrlrange="-1 1"'), 1e-9),
        (actuators('biastype="affine" biasprm="0 0 -.5" ctrlrange="-1 1"'), 1e-9),
        # MuJoCo's lag starts to act one step later.
        (actuators('dyntype="filter" dynprm=".01" actrange="-1 1" ctrlrange="-5 5"'), 0.02),
        (actuators('dyntype="filterexact" dynprm=".1" forcerange="-1 1" actearly="true"'), 1e-9),
        (actuators('timeconst=".2" area="1" ctrlrange="-1 1"', kind="cylinder"), 0.02),
    ],
)
def test_what_is_carried_moves_as_in_mujoco(rest, tolerance):
    path = pendulum(rest)
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    data.ctrl = 3
    mujoco.mj_step(model, data, 500)
    run = simulate({"robot": {"model": path}, "controllers": constant(3), "duration": 0.5})
    assert run.q[-1] == approx(data.qpos, abs=tolerance)


def pair(attributes):
    return f'<contact><pair name="p" geom1="floor" geom2="rod" {attributes}/></contact>'


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        (actuators('delay=".01" nsample="20"', ""), "different delays.*'m0'.*'m1'"),
        (
            actuators('resistance="1" motorconst="1" cogging=".1 6 0"', kind="dcmotor"),
            "cogging.*'m0'",
        ),
        (actuators('gaintype="affine" gainprm="1 1 0"'), "gain varies.*'m0'"),
        (actuators('dyntype="integrator"'), "no servo's integrator.*'m0'"),
        (pair('friction="1 .01"'), "by direction.*'p'"),
        (pair('adhesion="50"'), "adhesion.*'p'"),
        (
            '<sensor><jointpos name="e" joint="j" delay=".02" nsample="30"/>'
            '<jointvel joint="j"/></sensor>',
            "different delays.*'e'",
        ),
    ],
)
def test_what_is_refused_is_named(rest, words):
    with pytest.raises(InputError, match=words):
        load_robot(pendulum(rest, FLOOR))


def test_a_sensor_is_clipped_at_its_cutoff():
    rest = '<sensor><jointpos joint="j" cutoff=".1"/><gyro site="s" cutoff="2"/></sensor>'
    scenario = scenario_of({"robot": {"model": pendulum(rest)}, "initial": {"q": 1, "v": -3}})
    seen = Simulation(scenario).observe()
    assert (seen.q[0], seen.v[0], seen.imu.angular_velocity[1]) == (0.1, -3, -2)
