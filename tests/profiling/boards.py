"""The files that a board's kernel shows, as a tree to test on."""

THERMAL = "sys/devices/virtual/thermal"
MONITOR = "sys/bus/i2c/drivers/ina3221/1-0040/hwmon/hwmon1"


def tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def jetson(model, module, release="R36 (release), REVISION: 4.3, GCID: 38968081"):
    return {
        "proc/device-tree/model": f"{model}\0",
        "proc/device-tree/compatible": "".join(f"nvidia,{name}\0" for name in module.split()),
        "etc/nv_tegra_release": f"# {release}\n",
    }


def rails(**milliamps):
    """Each at 5 volts."""
    files = {}
    for channel, (name, current) in enumerate(milliamps.items(), 1):
        files[f"{MONITOR}/in{channel}_label"] = f"{name}\n"
        files[f"{MONITOR}/in{channel}_input"] = "5000\n"
        files[f"{MONITOR}/curr{channel}_input"] = f"{current}\n"
    return files


HOT_NANO = {
    **jetson("NVIDIA Jetson Orin Nano Developer Components", "p3767-0005 tegra234"),
    **rails(VDD_IN=2400, VDD_SOC=400),
    f"{THERMAL}/thermal_zone0/temp": "61500\n",
    f"{THERMAL}/thermal_zone1/temp": "-256000\n",
    f"{THERMAL}/thermal_zone2/temp": "",
    f"{THERMAL}/thermal_zone3/temp": "99250\n",
    f"{THERMAL}/cooling_device0/type": "cpufreq-cpu0\n",
    f"{THERMAL}/cooling_device0/cur_state": "2\n",
    f"{THERMAL}/cooling_device1/type": "pwm-fan\n",
    f"{THERMAL}/cooling_device1/cur_state": "3\n",
    "var/lib/nvpmodel/status": "pmode:0002",
    "etc/nvpmodel.conf": (
        "# < POWER_MODEL ID=2 NAME=old >\n< POWER_MODEL ID=20 NAME=7W >\n"
        "< POWER_MODEL ID=2 NAME=MAXN_SUPER >\n"
    ),
}
