"""Selection of the voltage, the total current and the other roles by signal name."""

import numpy as np
import pytest

from tests.logs.writers import encode_wpilog

VOLTAGES, CURRENTS = [12.5, 11.0, 10.0], [2.0, 70.0, 120.0]


@pytest.mark.parametrize(
    "name",
    [
        "NT:/SmartDashboard/Battery Voltage",
        "NT:/Shuffleboard/Match/batteryVoltage",
        "NT:/AdvantageKit/SystemStats/BatteryVoltage",
        "NT:/SmartDashboard/Voltage",
        "NT:/Robot/m_pdh/Voltage",
        "/Robot/SystemStats/BatteryVoltage",
        "/Battery/Voltage",
        "Phoenix6/TalonFX-1/SupplyVoltage",
        "BATTERY_VOLTAGE",
        "battery_v",
        "Vbat",
        "Battery (V)",
        "PDP [V]",
        "RIO Input Voltage",
        "MeasPDPVoltage",
    ],
)
def test_read_battery_voltage_name_is_selected(read_content, name):
    assert (
        read_content(encode_wpilog({name: VOLTAGES, "NT:/Arm/AppliedVolts": [3.0]})).voltage.tolist()
        == VOLTAGES
    )


@pytest.mark.parametrize(
    "name",
    [
        "NT:/SmartDashboard/Shooter/Voltage",
        "EstimatedBatteryVoltage",
        "MinBatteryVoltage",
        "/SystemStats/BrownoutVoltage",
        "/SystemStats/6vRail/Voltage",
        "RIO 5V Supply Voltage",
        "/Brownout/PredictedVoltage",
    ],
)
def test_read_other_voltage_name_is_only_suggested(read_content, get_error_message, name):
    log = encode_wpilog({name: VOLTAGES})
    assert f'"{name}" with --voltage' in get_error_message(log)
    assert read_content(log, voltage=name).voltage.tolist() == VOLTAGES


@pytest.mark.parametrize(
    "name",
    [
        "NT:/SmartDashboard/Total Current",
        "NT:/SmartDashboard/PDH Total Current",
        "NT:/Robot/pdh/Total Current",
        "/Robot/SystemStats/PowerDistribution/TotalCurrent",
        "Robot Battery Current Draw",
        "MeasBattDrawCurrent",
        "total_amps",
        "Battery (A)",
        "CURRENT",
    ],
)
def test_read_total_current_name_is_selected(read_content, name):
    assert (
        read_content(
            encode_wpilog({"Voltage": VOLTAGES, name: CURRENTS, "ArmCurrent": [5.0, 6.0]})
        ).current.tolist()
        == CURRENTS
    )


@pytest.mark.parametrize(
    "name", ["NT:/Drive/TotalCurrent", "PDP Cooling Fans Current", "PDH/Channel3Current"]
)
def test_read_other_current_name_is_only_suggested(read_content, name):
    log = encode_wpilog({"Voltage": VOLTAGES, name: CURRENTS})
    trace = read_content(log)
    assert np.isnan(trace.current).all()
    assert f'--current can select one of "{name}"' in trace.notices[0]
    assert read_content(log, current=name).current.tolist() == CURRENTS


@pytest.mark.parametrize("name", ["/SystemStats/BatteryCurrent", "NT:/SmartDashboard/Battery Current"])
def test_read_roborio_current_is_not_the_total(read_content, name):
    assert np.isnan(read_content(encode_wpilog({"Voltage": VOLTAGES, name: [0.5, 0.6, 0.5]})).current).all()


def test_read_disagreeing_candidates_raises_with_their_names(read_content, get_error_message):
    log = encode_wpilog(
        {"A/BatteryVoltage": VOLTAGES, "B/BatteryVoltage": [9.0] * 3, "PDH/Current": CURRENTS}
    )
    assert '"A/BatteryVoltage", "B/BatteryVoltage": select one with --voltage' in get_error_message(log)
    assert "give the whole name" in get_error_message(log, voltage="battery voltage")
    assert read_content(log, voltage="b/battery voltage").voltage[0] == 9
    log = encode_wpilog({"Voltage": VOLTAGES, "PDH/Current": CURRENTS, "PDP/Current": [9.0, 8.0]})
    assert '"PDH/Current", "PDP/Current": select one with --current' in get_error_message(log)


def test_read_several_candidates_adds_selection_notice(read_content):
    trace = read_content(
        encode_wpilog({"A/BatteryVoltage": VOLTAGES, "B/BatteryVoltage": VOLTAGES, "RIO Voltage": [9.0]})
    )
    assert trace.voltage.tolist() == VOLTAGES
    assert 'The voltage is "A/BatteryVoltage", not "B/BatteryVoltage", "RIO Voltage".' in " ".join(
        trace.notices
    )


def test_read_invalid_voltage_falls_back_to_next_candidate(read_content, get_error_message):
    assert (
        read_content(encode_wpilog({"PDH/Voltage": [0.0], "RIO/Voltage": VOLTAGES})).voltage.tolist()
        == VOLTAGES
    )
    assert "it reads 12500" in get_error_message(encode_wpilog({"Voltage": [12500.0]}))


def test_read_supply_currents_are_summed_only_on_request(read_content):
    motors = {
        "/L/SupplyCurrentAmps": CURRENTS,
        "/R/SupplyCurrentAmps": {1.02: 10.0},
        "/L/StatorCurrent": [99.0],
    }
    log = encode_wpilog({"Voltage": VOLTAGES, **motors})
    trace = read_content(log)
    assert np.isnan(trace.current).all()
    assert '--current "*SupplyCurrent*"' in trace.notices[0]
    assert list(trace.channels) == ["/L/SupplyCurrentAmps", "/R/SupplyCurrentAmps"]
    for requested_names in ("*SupplyCurrent*", ["L/SupplyCurrentAmps", "R/SupplyCurrentAmps", "*Supply*"]):
        assert read_content(log, current=requested_names).current.tolist() == [2, 80, 130]


def test_read_non_ascii_requested_names_are_matched(read_content):
    log = encode_wpilog({"NT:/Tensão": VOLTAGES, "NT:/电流": [[1.0, 2.0]] * 3, "NT:/Ligado": [False, True]})
    trace = read_content(log, voltage="tensão", current="电流", enabled="ligado")
    assert (trace.voltage.tolist(), trace.current[0], trace.enabled.tolist()) == (
        VOLTAGES,
        3,
        [False, True, True],
    )
    assert read_content(log, voltage="tensão", current="NT:/电流/1").current[0] == 2


def test_read_unknown_requested_name_lists_candidates(get_error_message):
    message = get_error_message(encode_wpilog({"Battery\nVoltage": VOLTAGES}), voltage="Batery")
    assert '"Batery"' in message
    assert '"Battery?Voltage"' in message


def test_read_out_of_range_values_become_nan(read_content):
    invalid_values = [1100.0, float("inf"), 1e223, float("nan")]
    trace = read_content(
        encode_wpilog(
            {
                "Voltage": [12.0, *invalid_values],
                "Current": [40.0, *invalid_values],
                "Temperature": [30.0, *invalid_values],
            }
        )
    )
    for values in (trace.voltage, trace.current, trace.temperature):
        assert np.isnan(values).tolist() == [False, True, True, True, True]


@pytest.mark.parametrize(("value", "name"), [("Zoe\u0308 ", "Zo\xeb"), (7.0, "7"), (7, "7")])
def test_read_custom_battery_label_sets_battery(read_content, value, name):
    assert (
        read_content(encode_wpilog({"Voltage": VOLTAGES, "NT:/SmartDashboard/Battery ID": [value]})).battery
        == name
    )


@pytest.mark.parametrize("name_template", ["PDP {}", "pdh/Chan{}", "PDH/Channel {} Current", "Ch{} (A)"])
def test_read_signal_per_channel_gives_channels_and_total(read_content, name_template):
    trace = read_content(
        encode_wpilog(
            {"Voltage": VOLTAGES, **{name_template.format(index): [0.0, float(index)] for index in range(16)}}
        )
    )
    assert {name: current[1] for name, current in trace.channels.items()} == {
        f"channel {index}": index for index in range(16)
    }
    assert trace.current[1] == 120


def test_read_doglog_channel_array_gives_total(read_content):
    channels = {"/Robot/SystemStats/PowerDistribution/ChannelCurrent": [[1.0] * 24, [2.0] * 24]}
    assert read_content(encode_wpilog({"Voltage": VOLTAGES, **channels})).current.tolist() == [24, 48, 48]


def test_read_single_sample_voltage_falls_back_to_live_signal(read_content):
    assert (
        read_content(encode_wpilog({"PDH/Voltage": [12.3], "RIO/Voltage": VOLTAGES})).voltage.tolist()
        == VOLTAGES
    )


def test_read_brownout_counter_is_not_the_flag(read_content):
    trace = read_content(encode_wpilog({"Voltage": VOLTAGES, "Brownout": [0, 1, 2]}))
    assert not trace.browned_out.any()
    assert not trace.has_brownout_flag


def test_read_mode_words_give_enabled(read_content, get_error_message):
    text = "time,voltage,mode,note\n0,12,Disabled,a\n0.02,12,Auto,b\n0.04,12,Teleop,c\n"
    assert read_content(text, enabled="mode").enabled.tolist() == [False, True, True]
    assert "neither numbers nor true" in get_error_message(text, enabled="note")
